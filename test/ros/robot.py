"""The nodes as real processes, and a robot that publishes to them."""

import time
from contextlib import suppress

import numpy as np
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from his_gpt_core.world.errors import HisError
from his_gpt_core.world.motion import Motion
from his_gpt_ros import msg
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import (
    cloud_message,
    point_messages,
    time_message,
    transform_message,
)
from his_gpt_ros.common.diagnostics import OK
from his_gpt_ros.common.settings import AgentSettings, SceneSettings
from his_gpt_ros.tools.checkup import Checkup

PATIENCE_S = 240
DEFAULTS = (
    vars(SceneSettings(refresh_period_s=0.3))
    | vars(AgentSettings(mode="facts"))
    | {"use_sim_time": False}
)
NODES = ("his_scene", "his_agent")
ANY_QUERY = 'exists(objects("sofa"))'


def header(frame="map", time_s=None):
    return Header(frame_id=frame, stamp=time_message(time.time() if time_s is None else time_s))


class Robot:
    def __init__(self, nodes, client):
        self.nodes, self.client, self.node = nodes, client, client.node
        self.checkup = Checkup(client.node)
        self.ask = client.ask
        self._publishers, self._subscriptions, self._changed = {}, [], {}

    def wait(self, condition, what="the condition", timeout_s=90):
        found = []
        self.nodes.wait_until(lambda: found.append(condition()) or found[-1], what, timeout_s)
        return found[-1]

    def publisher(self, message_type, topic, profile=None, readers=1):
        """Matched with its readers, and gone again at the next reset."""
        if topic not in self._publishers:
            publisher = self.node.create_publisher(
                message_type, topic, profile or qos.reliable(2000)
            )
            self._publishers[topic] = publisher
            self.wait(lambda: publisher.get_subscription_count() >= readers, f"readers of {topic}")
            time.sleep(0.3 if readers else 0)
        return self._publishers[topic]

    def listen(self, message_type, topic, profile=None):
        heard = []
        self._subscriptions.append(
            self.node.create_subscription(message_type, topic, heard.append, profile or 100)
        )
        self.wait(lambda: self.node.count_publishers(topic), f"a publisher of {topic}")
        time.sleep(0.3)
        return heard

    def show(self, scene):
        """As a map that is latched, and returns once the agent has it."""
        cloud = scene.to_cloud()
        names = msg.LabelNames(values=list(cloud.labels), names=list(cloud.labels.values()))
        self.publisher(msg.LabelNames, "label_names", qos.latched(), readers=0).publish(names)
        self.publisher(PointCloud2, "camera/points", qos.latched(), readers=0).publish(
            cloud_message(cloud, header())
        )
        self.wait_for_scene()

    def wait_for_scene(self):
        self.wait(lambda: self.client.query(ANY_QUERY).error_code == 0, "a scene", PATIENCE_S)

    def play(self, motion, person_id="", frame="map", end_s=None, as_it_happens=False):
        """Returns once the agent has it. By default all at once, stamped to end just now."""
        poses = self.publisher(msg.SmplPose, "smpl_pose", readers=2)
        offset_s = (end_s or time.time()) - (motion.start_s if as_it_happens else motion.end_s)
        for joints, time_s in zip(motion.joints, motion.times + offset_s, strict=True):
            time.sleep(max(time_s - time.time(), 0) * as_it_happens)
            poses.publish(
                msg.SmplPose(
                    header=header(frame, time_s), person_id=person_id, joints=point_messages(joints)
                )
            )

        # Acknowledgements would say as much, but Fast DDS asks for them only every three seconds.
        def has_the_last_pose():
            seen = self.client.query(ANY_QUERY, person_id=person_id).last_seen
            return abs(seen.sec + seen.nanosec / 1e9 - (motion.end_s + offset_s)) < 1e-3

        self.wait(has_the_last_pose, "the agent to take the poses")

    def hold(self, motion, person_id=""):
        """Its last pose again, now, so that the person is in view for the next two seconds."""
        self.play(Motion(motion.joints[-1:], motion.times[-1:]), person_id)

    def place(self, parent, child, T_parent_child=None, time_s=None):
        T_parent_child = np.eye(4) if T_parent_child is None else T_parent_child
        message = TFMessage(
            transforms=[transform_message(T_parent_child, header(parent, time_s), child)]
        )
        self.publisher(TFMessage, "/tf", readers=2).publish(message)

    def count(self, status, key):
        return int(self.checkup.value(status, key) or 0)

    def problem(self, status, words):
        def found():
            entry = self.checkup.status(status)
            return entry and entry.level != OK and words in entry.message

        self.wait(found, f"{words!r} in {status}", 30)

    def transition(self, node, name):
        request = ChangeState.Request(
            transition=Transition(id=getattr(Transition, f"TRANSITION_{name.upper()}"))
        )
        return self.client.call(ChangeState, f"{node}/change_state", request, PATIENCE_S).success

    def set(self, node, **values):
        parameters = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        request = SetParametersAtomically.Request(parameters=parameters)
        return self.client.call(
            SetParametersAtomically, f"{node}/set_parameters_atomically", request
        ).result

    def drop_publishers(self):
        while self._publishers:
            self.node.destroy_publisher(self._publishers.popitem()[1])

    def wait_for_restart(self):
        """A killed node stays in the graph for a while, so ask until the new one replies."""

        def replies(node):
            with suppress(HisError):
                return self.client.call(GetState, f"{node}/get_state", GetState.Request(), 1.0)

        self.wait(lambda: all(map(replies, NODES)), "the new nodes", PATIENCE_S)

    def reset(self, his_scene=None, his_agent=None):
        """Forgets all through the lifecycle, far quicker than new processes; sets parameters."""
        self.drop_publishers()
        while self._subscriptions:
            self.node.destroy_subscription(self._subscriptions.pop())
        for node in NODES:
            assert self.transition(node, "deactivate") and self.transition(node, "cleanup")
        for node, values in zip(NODES, (his_scene or {}, his_agent or {}), strict=True):
            changes = self._changed.get(node, {}) | values
            assert not changes or self.set(node, **changes).successful
            self._changed[node] = {
                name: [""] if DEFAULTS[name] == () else DEFAULTS[name] for name in values
            }
            assert self.transition(node, "configure") and self.transition(node, "activate")
        return self
