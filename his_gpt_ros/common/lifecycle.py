"""What every node shares: the lifecycle, parameters, inputs, services and diagnostics."""

import traceback
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import SetParametersResult
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.task import Future
from std_msgs.msg import Header

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import seconds_of
from his_gpt_ros.common.diagnostics import WARN, ProblemLog, status
from his_gpt_ros.common.inputs import LOG_THROTTLE_S, Input
from his_gpt_ros.common.parameters import (
    declare_settings,
    read_settings,
    with_changes,
)
from his_gpt_ros.common.resources import limit_threads, return_freed_memory
from his_gpt_ros.common.settings import PARAMETER_NAMES, NodeSettings

Settings = TypeVar("Settings", bound=NodeSettings)

_TICK_PERIOD_S = 0.1
_DIAGNOSTICS_PERIOD_S = 1.0
_MEMORY_RETURN_PERIOD_S = 3.0


class BaseNode(LifecycleNode, Generic[Settings]):
    """A lifecycle node. A subclass fills in `configure` to `statuses`.

    Configuring reads the parameters and makes the state, activating subscribes, and cleaning up
    forgets it all. Callbacks run on one thread and are short: anything slow goes to a worker.
    """

    settings_class: type[Settings]

    def __init__(self, name: str) -> None:
        super().__init__(name)
        declare_settings(self, self.settings_class)
        self.settings: Settings = read_settings(self, self.settings_class)
        for unknown in sorted(set(self._parameter_overrides) - PARAMETER_NAMES):
            if "." not in unknown:
                self.get_logger().warning(
                    f"there is no parameter {unknown!r}; config/agent.yaml lists them all"
                )
        self.add_on_set_parameters_callback(self._on_set_parameters)
        self.is_configured = False
        self.is_active = False
        self._failure: Exception | None = None
        self._inputs: list[Input] = []
        self._problem_log = ProblemLog(self)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", qos.reliable(10))
        # A steady clock, so that deadlines and reports go on when simulated time stands still.
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(
            _DIAGNOSTICS_PERIOD_S, self._publish_diagnostics, clock=self._steady_clock
        )
        self.create_timer(_MEMORY_RETURN_PERIOD_S, return_freed_memory, clock=self._steady_clock)
        self.create_timer(_TICK_PERIOD_S, self._tick, clock=self._steady_clock)

    def configure(self) -> None:
        """Make the node's state from `settings`."""
        raise NotImplementedError

    def activate(self) -> None:
        """Subscribe, with `add_input`."""
        raise NotImplementedError

    def deactivate(self) -> None:
        """Called once the inputs are closed."""

    def clean_up(self) -> None:
        """Undo `configure`."""
        raise NotImplementedError

    def tick(self) -> None:
        """Called ten times a second while active."""

    def statuses(self) -> list[DiagnosticStatus]:
        """What to publish on /diagnostics while active."""
        raise NotImplementedError

    def start(self) -> None:
        """With `autostart`, configure and activate, and raise what either fails with."""
        if self.settings.autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                transition()
                if self._failure is not None:
                    raise self._failure

    def stop(self) -> None:
        self._deactivate()
        self._clean_up()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(self._configure)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(self._activate)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(self._deactivate)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(self._clean_up)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition(self.stop)

    def now_s(self) -> float:
        return seconds_of(self.get_clock().now())

    def header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=self.settings.fixed_frame)

    def add_input(
        self,
        message_type: type,
        topic: str,
        receive: Callable[[Any], None],
        depth: int,
        latched: bool = False,
    ) -> Input:
        """Subscribed until the node is deactivated."""
        source = Input(self, message_type, topic, receive, depth, latched)
        self._inputs.append(source)
        return source

    def add_service(self, service_type: type, name: str, begin: Callable[[Any], Any]) -> None:
        """Serve for as long as the node lives. A failure becomes `error_code` and `error_msg`.

        Args:
            service_type: Its response has those two fields.
            name: Relative, so that it remaps.
            begin: Starts a request's work, and returns its `concurrent.futures.Future`. The
                result is the response, or None for an empty one.
        """

        async def serve(request: Any, response: Any) -> Any:
            try:
                self.require_active()
                filled = await self.result_of(begin(request))
            except Exception as error:
                refusal = self.as_refusal(error)
                response.error_code = int(refusal.code)
                response.error_msg = str(refusal)
                return response
            return response if filled is None else filled

        self.create_service(service_type, name, serve, callback_group=ReentrantCallbackGroup())

    def require_active(self) -> None:
        if not self.is_active:
            raise HisError(
                ErrorCode.BUSY, f"{self.get_name()} is not active: configure and activate it"
            )

    def as_refusal(self, error: Exception) -> HisError:
        """Whatever went wrong, as a numbered error. The unforeseen is logged too."""
        if isinstance(error, HisError):
            return error
        if isinstance(error, OSError):
            return HisError(ErrorCode.BAD_FILE, str(error))
        trace = "".join(traceback.format_exception(error))
        self.get_logger().error(trace, throttle_duration_sec=LOG_THROTTLE_S)
        return HisError(ErrorCode.INTERNAL, f"{type(error).__name__}: {error}")

    async def result_of(self, work: Any) -> Any:
        """Await a `concurrent.futures.Future`, while the executor carries on."""
        executor = self.executor
        done = Future(executor=executor)

        def finish(_: object) -> None:
            done.set_result(None)
            executor.wake()

        work.add_done_callback(finish)
        await done
        return work.result()

    def _transition(self, step: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            step()
        except Exception as error:
            self._failure = self.as_refusal(error)
            self.get_logger().error(str(self._failure))
            return TransitionCallbackReturn.FAILURE
        self._failure = None
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        self.settings = read_settings(self, self.settings_class)
        limit_threads(self.settings.threads)
        self._make_state()
        self.is_configured = True

    def _make_state(self) -> None:
        self.configure()

    def _activate(self) -> None:
        try:
            self._open_inputs()
        except Exception:
            self._deactivate()
            raise

    def _open_inputs(self) -> None:
        self.is_active = True
        self.activate()

    def _deactivate(self) -> None:
        was_active = self.is_active
        self.is_active = False
        while self._inputs:
            self._inputs.pop().close()
        if was_active:
            self.deactivate()

    def _clean_up(self) -> None:
        if self.is_configured:
            self.is_configured = False
            self.clean_up()

    def _on_set_parameters(self, parameters: Sequence[Any]) -> SetParametersResult:
        try:
            self.settings = with_changes(self.settings, parameters, self.is_configured)
        except HisError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _tick(self) -> None:
        if self.is_active:
            self._tick_inputs()
            self.tick()

    def _tick_inputs(self) -> None:
        for source in self._inputs:
            source.tick()

    def _publish_diagnostics(self) -> None:
        if self.is_active:
            statuses = self.statuses()
        else:
            cause = self._failure or "configure and activate it, or set autostart"
            statuses = [status("lifecycle", WARN, f"not active: {cause}")]
        for entry in statuses:
            self._problem_log.note(entry)
            entry.name = f"{self.get_fully_qualified_name().lstrip('/')}: {entry.name}"
        self._diagnostics.publish(DiagnosticArray(header=self.header(), status=statuses))
