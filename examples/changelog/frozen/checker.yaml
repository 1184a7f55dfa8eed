version: 1
act: {skill: changelog}
horizon: 5
