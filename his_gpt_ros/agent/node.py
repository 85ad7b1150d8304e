"""The agent node: follows people, and answers questions about them."""

from diagnostic_msgs.msg import DiagnosticStatus
from visualization_msgs.msg import MarkerArray

from his_gpt_core.agent import Agent, AgentConfig
from his_gpt_core.replay import tell_agent
from his_gpt_core.sensors.frames import FrameJump
from his_gpt_core.sensors.pose_feed import Pose, TimeJump
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros import msg
from his_gpt_ros.agent.answer_server import AnswerServer
from his_gpt_ros.agent.question_queue import QuestionQueue
from his_gpt_ros.agent.state_publisher import StatePublisher
from his_gpt_ros.common import qos
from his_gpt_ros.common.managed_node import ManagedNode
from his_gpt_ros.common.parameters import settings_for
from his_gpt_ros.common.settings import AgentSettings


class AgentNode(ManagedNode):
    settings_class = AgentSettings
    settings: AgentSettings

    def __init__(self) -> None:
        super().__init__("his_agent")
        self.people_publisher = self.create_publisher(msg.People, "his/people", qos.reliable(5))
        self.event_publisher = self.create_publisher(msg.Event, "his/events", qos.reliable(100))
        self.marker_publisher = self.create_publisher(MarkerArray, "his/markers", qos.reliable(5))
        self.server = AnswerServer(self)

    def configure(self) -> None:
        self.questions = QuestionQueue(self.settings.max_questions, self.settings.max_generations)
        self.agent = Agent(settings_for(AgentConfig, self.settings))
        self.watcher = StatePublisher(self)

    def activate(self) -> None:
        self.add_input(msg.SceneSnapshot, "his/_scene", self.watcher.offer, 1, latched=True)

    def deactivate(self) -> None:
        self.questions.abandon(HisError(ErrorCode.CANCELLED, "the agent node was deactivated"))

    def clean_up(self) -> None:
        self.watcher.close()
        self.questions.close()

    def observe(self, observation: Pose | FrameJump | TimeJump) -> None:
        if isinstance(observation, TimeJump):
            self.get_logger().info("time jumped back, so everyone's motion starts afresh")
        tell_agent(self.agent, observation)

    def tick(self) -> None:
        self.questions.expire()

    def poses_now_s(self) -> float:
        """The present, on the clock that stamps the poses."""
        return self.poses.clock.now_s(self.now_s()) or 0.0

    def statuses(self) -> list[DiagnosticStatus]:
        return [
            self.pose_monitor.report(self.poses.upright.warning()),
            self.transform_monitor.report(),
            *self.watcher.statuses(),
            self.server.report(len(self.questions)),
        ]
