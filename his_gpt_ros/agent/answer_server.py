"""The his_qa and his/query services, the his/ask action, and the topics that answers go out on."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup

from his_gpt_core.agent import Agent, household_of
from his_gpt_core.world.answer import Answer, FloorPose
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros import msg
from his_gpt_ros.action import Ask
from his_gpt_ros.agent.question_queue import QuestionQueue, Ticket
from his_gpt_ros.agent.state_publisher import StatePublisher
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import answer_message, refusal_message
from his_gpt_ros.common.diagnostics import OK, status
from his_gpt_ros.common.extras import seconds_in
from his_gpt_ros.common.managed_node import ManagedNode
from his_gpt_ros.common.settings import AgentSettings
from his_gpt_ros.srv import HisQA, HisQuery

MAX_ECHOED_CHARACTERS = 2000
MAX_ID_CHARACTERS = 128
MAX_TIMEOUT_S = 3600.0
_RESULT_KEPT_S = 30  # How long a client has to fetch an action's result.
_SERVICE_QUEUE_DEPTH = 500
_CALL_FOR_HELP = "alarm()"  # The query that raises `help_requested`.


@dataclass(frozen=True)
class _Request:
    """What the two services and the action share. `text` is English, unless it `is_query`."""

    text: str
    person_id: str
    actor: str
    timeout_s: float
    extras: Sequence[KeyValue]
    conversation_id: str = ""
    mode: str = ""
    is_query: bool = False

    @classmethod
    def of_question(cls, asked: HisQA.Request | Ask.Goal) -> "_Request":
        return cls(
            asked.question,
            asked.person_id,
            asked.actor,
            asked.timeout_s,
            asked.extras,
            asked.conversation_id,
            asked.mode,
        )

    @classmethod
    def of_query(cls, asked: HisQuery.Request) -> "_Request":
        return cls(
            asked.query, asked.person_id, asked.actor, asked.timeout_s, asked.extras, is_query=True
        )

    @property
    def at_s(self) -> float | None:
        """The earlier moment that it is about, if it is not about the present."""
        return seconds_in(self.extras, "at_s")

    def check(self) -> None:
        if not 0 <= self.timeout_s <= MAX_TIMEOUT_S:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"timeout_s must be 0 to {MAX_TIMEOUT_S:g}, not {self.timeout_s}",
            )
        ids = (self.person_id, self.conversation_id, self.mode, self.actor)
        if any(len(text) > MAX_ID_CHARACTERS for text in ids):
            raise HisError(
                ErrorCode.OVER_LIMIT,
                f"an id is longer than the limit of {MAX_ID_CHARACTERS} characters",
            )


class AnswerServer:
    """Lives as long as the node, so that an inactive node still replies, with a refusal."""

    def __init__(self, node: ManagedNode[AgentSettings]) -> None:
        self._node = node
        self._counts: Counter[str] = Counter()
        self.last_object_ids: list[int] = []
        self._answers = node.create_publisher(msg.Answer, "his/answers", qos.reliable(50))
        self._route = node.create_publisher(Path, "his/route", qos.latched())
        self._robot_route = node.create_publisher(Path, "his/robot_route", qos.latched())
        # Never latched: a navigator that starts later must not set off for an old goal.
        self._goal = node.create_publisher(PoseStamped, "goal_pose", qos.reliable(1))
        group = ReentrantCallbackGroup()
        options = {"qos_profile": qos.reliable(_SERVICE_QUEUE_DEPTH), "callback_group": group}
        node.create_service(HisQA, "his_qa", self._serve_question, **options)
        node.create_service(HisQuery, "his/query", self._serve_query, **options)
        self._action = ActionServer(
            node,
            Ask,
            "his/ask",
            self._execute,
            callback_group=group,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=_RESULT_KEPT_S,
        )

    def attach(self, agent: Agent, questions: QuestionQueue, state: StatePublisher) -> None:
        """Answer with these from now on. The node makes them anew each time it is configured."""
        self._agent = agent
        self._questions = questions
        self._state = state

    def report(self, in_hand: int) -> DiagnosticStatus:
        """The count of replies with each error code. `in_hand` questions still await theirs."""
        summary = f"{self._counts['OK']} answered"
        return status("questions", OK, summary, in_hand=in_hand, **self._counts)

    async def _serve_question(self, request: HisQA.Request, _: object) -> HisQA.Response:
        answer = await self._answer(_Request.of_question(request))
        return HisQA.Response(answer=answer)

    async def _serve_query(self, request: HisQuery.Request, _: object) -> HisQuery.Response:
        answer = await self._answer(_Request.of_query(request))
        return HisQuery.Response(answer=answer)

    async def _execute(self, goal: Any) -> Ask.Result:
        pieces = []

        def stream(piece: str) -> None:
            pieces.append(piece)
            if goal.is_active:
                goal.publish_feedback(Ask.Feedback(text="".join(pieces)))

        request = _Request.of_question(goal.request)
        answer = await self._answer(request, stream, lambda: goal.is_cancel_requested)
        if goal.is_cancel_requested:
            goal.canceled()
        elif answer.error_code:
            goal.abort()
        else:
            goal.succeed()
        return Ask.Result(answer=answer)

    async def _answer(
        self,
        request: _Request,
        on_text: Callable[[str], None] | None = None,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> msg.Answer:
        """Reply to a question or a query. Any failure becomes a numbered refusal."""
        node = self._node
        is_order = False
        is_of_the_present = True
        going_first = ExitStack()
        try:
            node.require_active()
            request.check()
            if self._state.is_ready.is_set():  # Until then, it would hold up what it waits for.
                going_first.enter_context(household_of(self._agent).right_of_way.taken())
            node.catch_up()
            job = self._job(request, on_text, going_first.close)
            timeout_s = request.timeout_s or node.settings.timeout_s
            answer = await node.result_of(self._questions.submit(job, timeout_s, is_cancelled))
            message = answer_message(answer, self._state.floor_z, node.header())
            if is_cancelled():
                raise HisError(ErrorCode.CANCELLED, "the question was cancelled")
            is_order = answer.is_order
            is_of_the_present = request.at_s is None
        except Exception as error:
            refusal = node.as_refusal(error)
            cause = str(refusal) + self._hint(refusal.code)
            message = refusal_message(refusal.code, cause, node.header())
            message.person_id = request.person_id[:MAX_ID_CHARACTERS]
        message.question = request.text[:MAX_ECHOED_CHARACTERS]
        message.conversation_id = request.conversation_id[:MAX_ID_CHARACTERS]
        with going_first:
            self._publish(message, is_order, is_of_the_present)
        return message

    def _job(
        self, request: _Request, on_text: Callable[[str], None] | None, give_way: Callable[[], None]
    ) -> Callable[[Ticket], Answer]:
        """A worker's task. It takes what it needs now, on the executor's thread.

        `give_way` is called if the answer has to be written by a language model.
        """
        agent = self._agent
        questions = self._questions
        state = self._state
        mode = request.mode or self._node.settings.mode
        robot_pose = self._robot_pose()

        def wait_for_the_model(ticket: Ticket) -> None:
            give_way()
            questions.wait_for_the_model(ticket)

        def run(ticket: Ticket) -> Answer:
            shared: dict[str, Any] = {
                "person_id": request.person_id,
                "actor": request.actor or "person",
                "now_s": self._node.poses_now_s(),
                "robot_pose": robot_pose,
                "at_s": request.at_s,
            }
            if request.is_query:
                return agent.query(request.text, **shared)
            return agent.ask(
                request.text,
                conversation_id=request.conversation_id,
                mode=mode,
                on_text=on_text,
                should_stop=ticket.should_stop,
                before_generating=lambda: wait_for_the_model(ticket),
                **shared,
            )

        def job(ticket: Ticket) -> Answer:
            ticket.wait_until(state.is_ready.wait)
            answer = run(ticket)
            if _CALL_FOR_HELP in answer.query:
                state.update_now()
            return answer

        return job

    def _robot_pose(self) -> FloorPose | None:
        settings = self._node.settings
        transforms = self._node.poses.transforms
        try:
            T_fixed_robot = transforms.lookup(settings.fixed_frame, settings.robot_frame)
        except HisError:
            return None
        yaw_rad = math.atan2(T_fixed_robot[1, 0], T_fixed_robot[0, 0])
        return FloorPose(float(T_fixed_robot[0, 3]), float(T_fixed_robot[1, 3]), yaw_rad)

    def _hint(self, code: ErrorCode) -> str:
        """What the node knows of the cause, and the core cannot."""
        node = self._node
        if code == ErrorCode.TIMEOUT and node.is_active and not self._state.is_loaded.is_set():
            return "; the models are still loading"
        if code == ErrorCode.NO_PERSON and node.poses.health.last_refusal:
            return f"; the last pose was refused: {node.poses.health.last_refusal}"
        if code == ErrorCode.NO_ROBOT_POSE:
            return (
                f"; tf must lead from {node.settings.fixed_frame!r} "
                f"to robot_frame {node.settings.robot_frame!r}"
            )
        if code in (ErrorCode.NO_SCENE, ErrorCode.NO_PERSON):
            return "; `his-ros doctor` says why"
        return ""

    def _publish(self, message: msg.Answer, is_order: bool, is_of_the_present: bool) -> None:
        self._counts[ErrorCode(message.error_code).name] += 1
        if not self._node.is_active:
            return
        self.last_object_ids = list(message.object_ids)
        self._answers.publish(message)
        is_for_robot = message.actor == "robot"
        if message.route.poses and is_of_the_present:
            route_publisher = self._robot_route if is_for_robot else self._route
            route_publisher.publish(message.route)
        if is_order and self._node.settings.publish_goal:
            self._goal.publish(message.goal)
