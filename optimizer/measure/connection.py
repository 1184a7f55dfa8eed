"""A way to reach Claude for the length of one verb: who pays, which binary, and where cells run."""

import contextlib
import copy
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Literal

from optimizer.claude.access import Access
from optimizer.claude.binary import find_binary, require_recent
from optimizer.claude.cluster import ClusterExecutor
from optimizer.claude.executor import Executor, executor_for
from optimizer.claude.loopback.probe import resolve
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import serve
from optimizer.claude.price import Model
from optimizer.claude.scheduler import Scheduler
from optimizer.claude.stand_in.agent import StandIn
from optimizer.files.git import Repo
from optimizer.measure.bench import Bench
from optimizer.measure.cell_price import FirstRequest
from optimizer.measure.machine import awake, exclusive, processors
from optimizer.measure.options import Options
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.descriptions import ListedField
from optimizer.store.ledger import Ledger
from optimizer.store.limits import Limits
from optimizer.store.models import Run
from optimizer.workspace.what_is_used import what_is_used
from optimizer.workspace.workspace import Workspace

PAID_JOBS = 4
REHEARSAL_NOTICE = (
    "Rehearsal: a stand-in model on loopback. It is free, and no evidence about Claude."
)


class Connection:
    def __init__(
        self, workspace: Workspace, access: Access, options: Options, executor: Executor | None
    ) -> None:
        self.access = access
        self.binary = find_binary(prefer_bundled=access.rehearsal)
        # A rehearsal is bound by the processor; a real run waits on the network.
        self.jobs = options.jobs or (processors() if access.rehearsal else PAID_JOBS)
        self._workspace = workspace
        self._options = options
        self._executor = executor
        self._ledger = Ledger(workspace.root)
        # Only this command's own `--usd` is consent. A limit worked out from the caps is not.
        self._scheduler = Scheduler(
            self.jobs, options.progress.say, allows_overage=options.limits.usd is not None
        )
        self._probes = ThreadPoolExecutor()
        self._resolving: dict[str, Future[Model]] = {}
        self.first_requests: dict[str, FirstRequest] = {}
        """By alias, as the free checks saw them."""

    def note_request(self, alias: str, request: ApiRequest) -> None:
        self.first_requests[alias] = FirstRequest.of(request)

    def resolve_meanwhile(self, aliases: Iterable[str]) -> None:
        """Start asking the binary about these models. A failure shows when they are needed."""
        for alias in aliases:
            if alias not in self._resolving:
                probe = self._probes.submit(resolve, self.binary, alias, self.access)
                self._resolving[alias] = probe

    def models(self, aliases: Sequence[str]) -> dict[str, Model]:
        self.resolve_meanwhile(aliases)
        models = {alias: self._resolving[alias].result() for alias in aliases}
        # Stored cells are found by the version that ran them, however old.
        if not self.access.named or self.access.rehearsal:
            for model in models.values():
                require_recent(self.binary, model.claude_code)
        return models

    def model(self, alias: str) -> Model:
        return self.models([alias])[alias]

    def new_run(self, kind: Literal["grid", "tune"]) -> Run:
        """A run that is not stored yet. Work such as drafting is charged to one that never is."""
        config = self._workspace.config
        tasks = self._workspace.tuning_tasks
        surfaces = self._workspace.plugin.surfaces
        return Run(
            id=f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}",
            kind=kind,
            started=time.time(),
            backend=self.access.backend,
            models=list(dict.fromkeys(self._options.models or config.models)),
            reps=self._options.reps or config.reps,
            lock=self._workspace.digests,
            limits=self._options.limits,
            plugin=self._workspace.plugin.name,
            uses=what_is_used(self._workspace),
            tuning_tasks=len(tasks),
            hard_tasks=sum(task.weak_kind for task in tasks),
            listed=[name for name in surfaces if isinstance(kind_of(surfaces[name]), ListedField)],
        )

    def bench(
        self,
        run: Run,
        limits: Limits | None = None,
        models: Sequence[str] = (),
        *,
        workspace: Workspace | None = None,
        beside: Bench | None = None,
    ) -> Bench:
        """Charged to the run, and by default within its limits and on its models.

        To compare two plugins, give the other one's `workspace`, and the bench `beside` which it
        works: the two then share one budget.
        """
        self._executor = self._executor or executor_for(self.binary, self.access)
        return Bench(
            workspace or self._workspace,
            self._ledger,
            run,
            limits=run.limits if limits is None else limits,
            models=models or run.models,
            access=self.access,
            executor=self._executor,
            scheduler=self._scheduler,
            model=self.model,
            progress=self._options.progress,
            beside=beside,
        )

    def through(self, binary: Path) -> "Connection":
        """The same payer and pace, with another Claude Code on this machine."""
        other = copy.copy(self)
        other.binary = binary
        other._executor = None
        other._resolving = {}
        return other

    @contextlib.contextmanager
    def spending(self) -> Iterator[None]:
        """Needs a credential, says whose it is, and keeps the machine awake."""
        self.access.required()
        for line in self.who_pays():
            self._options.progress.say(line)
        with awake():
            yield

    def halt(self, reason: BaseException) -> None:
        self._scheduler.halt(reason)

    def check(self) -> None:
        """Raise the reason for which work was halted, if it was."""
        self._scheduler.check()

    def who_pays(self) -> list[str]:
        access = self.access
        if access.rehearsal:
            return [REHEARSAL_NOTICE]
        kind = ""
        if access.subscription:
            until = " until usage credits pay" if self._scheduler.allows_overage else ""
            kind = f" (a subscription, so dollars are notional{until}, and counted at list prices)"
        through = "on the workers" if access.remote_credential else f"through {self.binary}"
        lines = [f"Paying with {access.credential}{kind} at {access.backend}, {through}."]
        if "CLAUDE_CODE_OAUTH_TOKEN" in access.env and not access.subscription:
            lines.append(
                f"Warning: {access.credential} overrides CLAUDE_CODE_OAUTH_TOKEN. "
                "Unset it to use your subscription."
            )
        return lines

    def close(self) -> None:
        self._probes.shutdown()


@contextlib.contextmanager
def connect(
    workspace: Workspace,
    options: Options,
    *,
    spends: bool = True,
    writes: bool = True,
    backend: str | None = None,
) -> Iterator[Connection]:
    """A verb that `spends` needs a credential, and one that `writes` has the workspace to itself.

    `backend` names the back end whose stored cells are meant, if that is not the present one.
    """
    with contextlib.ExitStack() as stack:
        if options.rehearse:
            access = Access.loopback(stack.enter_context(serve(StandIn(options.seed))))
        else:
            access = Access.from_environment()
        cluster = None
        if options.cluster:
            cluster = ClusterExecutor(options.cluster, access if options.rehearse else None)
            stack.callback(cluster.close)
            access = cluster.access
            options = replace(options, jobs=options.jobs or cluster.threads)
        if backend:
            access = replace(access, named=backend)
        if spends:
            access.required()
        if writes:
            stack.enter_context(exclusive(workspace.root))
        connection = Connection(workspace, access, options, cluster)
        stack.callback(connection.close)
        Repo(workspace.root).require()
        stack.enter_context(options.cancel.heard_by(connection.halt))
        if spends:
            stack.enter_context(connection.spending())
        yield connection
