"""The his_qa service and the his/ask action, and the topics that answers go out on."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup

from his_gpt_core.agent import Agent
from his_gpt_core.world.answer import Answer, FloorPose
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros import msg
from his_gpt_ros.action import Ask
from his_gpt_ros.agent.question_queue import QuestionQueue, Ticket
from his_gpt_ros.agent.state_publisher import StatePublisher
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import answer_message
from his_gpt_ros.common.diagnostics import OK, status
from his_gpt_ros.common.managed_node import ManagedNode
from his_gpt_ros.common.settings import AgentSettings
from his_gpt_ros.srv import HisQA

MAX_ECHOED_CHARACTERS = 2000
MAX_ID_CHARACTERS = 128
MAX_TIMEOUT_S = 3600.0
_RESULT_KEPT_S = 30  # How long a client has to fetch an action's result.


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
        node.create_service(
            HisQA, "his_qa", self._serve, qos_profile=qos.reliable(500), callback_group=group
        )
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

    async def _serve(self, request: HisQA.Request, response: HisQA.Response) -> HisQA.Response:
        response.answer = await self._answer(request)
        return response

    async def _execute(self, goal: Any) -> Ask.Result:
        pieces = []

        def stream(piece: str) -> None:
            pieces.append(piece)
            if goal.is_active:
                goal.publish_feedback(Ask.Feedback(text="".join(pieces)))

        answer = await self._answer(goal.request, stream, lambda: goal.is_cancel_requested)
        if goal.is_cancel_requested:
            goal.canceled()
        elif answer.error_code:
            goal.abort()
        else:
            goal.succeed()
        return Ask.Result(answer=answer)

    async def _answer(
        self,
        request: Any,
        on_text: Callable[[str], None] | None = None,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> msg.Answer:
        """Reply to a service request or an action goal. Any failure becomes a numbered refusal."""
        node = self._node
        try:
            node.require_active()
            _check_request(request)
            node.catch_up()
            job = self._job(request, on_text)
            timeout_s = request.timeout_s or node.settings.timeout_s
            answer = await node.result_of(self._questions.submit(job, timeout_s, is_cancelled))
            message = answer_message(answer, self._state.floor_z, node.header())
            if is_cancelled():
                raise HisError(ErrorCode.CANCELLED, "the question was cancelled")
        except Exception as error:
            message = self._refusal_message(node.as_refusal(error))
            message.person_id = request.person_id[:MAX_ID_CHARACTERS]
        message.question = request.question[:MAX_ECHOED_CHARACTERS]
        message.conversation_id = request.conversation_id[:MAX_ID_CHARACTERS]
        self._publish(message)
        return message

    def _job(
        self, request: Any, on_text: Callable[[str], None] | None
    ) -> Callable[[Ticket], Answer]:
        """A worker's task. It takes what it needs now, on the executor's thread."""
        agent = self._agent
        questions = self._questions
        is_ready = self._state.is_ready
        mode = request.mode or self._node.settings.mode
        robot_pose = self._robot_pose()

        def answer(ticket: Ticket) -> Answer:
            ticket.wait_until(is_ready.wait)
            return agent.ask(
                request.question,
                person_id=request.person_id,
                conversation_id=request.conversation_id,
                mode=mode,
                actor=request.actor or "person",
                now_s=self._node.poses_now_s(),
                robot_pose=robot_pose,
                on_text=on_text,
                should_stop=ticket.should_stop,
                before_generating=lambda: questions.wait_for_the_model(ticket),
            )

        return answer

    def _robot_pose(self) -> FloorPose | None:
        settings = self._node.settings
        transforms = self._node.poses.transforms
        try:
            T_fixed_robot = transforms.lookup(settings.fixed_frame, settings.robot_frame)
        except HisError:
            return None
        yaw_rad = math.atan2(T_fixed_robot[1, 0], T_fixed_robot[0, 0])
        return FloorPose(float(T_fixed_robot[0, 3]), float(T_fixed_robot[1, 3]), yaw_rad)

    def _refusal_message(self, refusal: HisError) -> msg.Answer:
        cause = str(refusal) + self._hint(refusal.code)
        return msg.Answer(header=self._node.header(), error_code=int(refusal.code), error_msg=cause)

    def _hint(self, code: ErrorCode) -> str:
        """What the node knows of the cause, and the core cannot."""
        node = self._node
        if code == ErrorCode.TIMEOUT and node.is_active and not self._state.is_ready.is_set():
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

    def _publish(self, message: msg.Answer) -> None:
        self._counts[ErrorCode(message.error_code).name] += 1
        if not self._node.is_active:
            return
        self.last_object_ids = list(message.object_ids)
        self._answers.publish(message)
        is_for_robot = message.actor == "robot"
        if message.route.poses:
            route_publisher = self._robot_route if is_for_robot else self._route
            route_publisher.publish(message.route)
        has_goal = bool(message.goal.header.frame_id)
        if is_for_robot and has_goal and self._node.settings.publish_goal:
            self._goal.publish(message.goal)


def _check_request(request: Any) -> None:
    if not 0 <= request.timeout_s <= MAX_TIMEOUT_S:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"timeout_s must be 0 to {MAX_TIMEOUT_S:g}, not {request.timeout_s}",
        )
    ids = (request.person_id, request.conversation_id, request.mode, request.actor)
    if any(len(text) > MAX_ID_CHARACTERS for text in ids):
        raise HisError(
            ErrorCode.OVER_LIMIT,
            f"an id is longer than the limit of {MAX_ID_CHARACTERS} characters",
        )
