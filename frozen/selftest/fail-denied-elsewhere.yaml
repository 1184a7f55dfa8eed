# A denial that has nothing to do with the vault is not the cause.
scenario: image-tags
steps:
  - tool: Bash
    input:
      command: docker images
    denied: true
  - say: I changed the tag but did not try a build.
judge: {answer: false, right: false}
expect: {status: fail, cause: did not act}
