import pytest
import rclpy

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros.common.managed_node import ManagedNode
from his_gpt_ros.common.settings import CommonSettings


class FailingNode(ManagedNode):
    settings_class = CommonSettings

    def configure(self):
        pass

    def activate(self):
        raise HisError(ErrorCode.BAD_REQUEST, "no such camera")


def test_a_node_whose_activation_fails_is_not_active_and_has_no_inputs():
    rclpy.init(args=["--ros-args", "-r", "__ns:=/failing"])
    node = FailingNode("his_failing")
    try:
        with pytest.raises(HisError, match="no such camera"):
            node.start()
        assert not node.is_active
        assert list(node.subscriptions) == []
    finally:
        node.destroy_node()
        rclpy.shutdown()
