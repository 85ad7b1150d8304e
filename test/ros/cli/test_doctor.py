import subprocess
import sys
import time

from ros.robot import header
from sensor_msgs.msg import PointCloud2
from sensors.plain_messages import moved, rigid

from his_gpt_core.corpus.demo import demo_motion, demo_scene
from his_gpt_ros import msg
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import cloud_message, point_messages

BODY = demo_motion().joints[0]


def test_doctor_names_a_missing_publisher_the_topic_to_use_and_a_qos_mismatch(robot):
    robot.publisher(PointCloud2, "depth/cloud", readers=0)
    robot.listen(msg.Event, "his/events", qos.latched())
    command = [sys.executable, "-m", "his_gpt_ros", "doctor", "--namespace", "home"]
    doctor = subprocess.run(command, capture_output=True, text=True)
    assert doctor.returncode == 1
    for words in (
        "no publisher on /home/camera/points",
        "/home/depth/cloud has that type",
        "QoS mismatch",
    ):
        assert words in doctor.stdout


def test_diagnostics_name_what_is_wrong_with_the_inputs(robot):
    poses = robot.publisher(msg.SmplPose, "smpl_pose", readers=2)

    def keep_sending(joints, words, late_s=0.0):
        def is_named():
            poses.publish(
                msg.SmplPose(
                    header=header("map", time.time() - late_s), joints=point_messages(joints)
                )
            )
            return words in getattr(robot.checkup.status("his_agent: poses"), "message", "")

        robot.wait(is_named, words, 30)

    keep_sending(moved(rigid(degrees=(180, 0, 0)), BODY), "upside down")
    keep_sending(BODY, "clocks disagree", late_s=40)
    keep_sending(BODY * 1000, "millimetres")
    cloud = cloud_message(demo_scene().clutter, header("camera_optical"))
    robot.publisher(PointCloud2, "camera/points").publish(cloud)
    robot.problem("his_scene: points", "no transform from 'camera_optical' to 'map'")
