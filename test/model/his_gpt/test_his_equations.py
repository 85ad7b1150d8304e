"""Equations 1 to 5, each against loops over plain numbers."""

import math

import numpy as np
import pytest
import torch
from his_fixtures import random_inputs

from his_gpt_core.model.his_gpt.aint import AuxiliaryInteraction, fuse_nearest
from his_gpt_core.model.his_gpt.inputs import IGNORED, HisInputs
from his_gpt_core.model.his_gpt.ltp import LayoutTrajectoryEncoding, SineEncoding

OBJECTS, STEPS, WIDTH, RANK = 5, 4, 6, 2


def numbers(tensor):
    return tensor.detach().double().numpy()


def cross_entropy(scores, label):
    return math.log(sum(math.exp(score) for score in scores)) - scores[label]


def fused_by_hand(objects, steps, inputs, k):
    centres, trajectory = numbers(inputs.centres[0]), numbers(inputs.trajectory[0])
    rows = []
    for step, place in zip(numbers(steps[0]), trajectory, strict=True):
        nearest = sorted(
            range(len(centres)), key=lambda i, place=place: math.dist(centres[i], place)
        )[:k]
        rows.append(step + sum(numbers(objects[0, i]) for i in nearest) / len(nearest))
    return np.array(rows)


def pair_scores(head, one_object, one_step):
    scene, motion = (
        numbers(head.scene.weight) @ numbers(one_object),
        numbers(head.motion.weight) @ numbers(one_step),
    )
    return [scene[at : at + RANK] @ motion[at : at + RANK] for at in range(0, len(scene), RANK)]


@pytest.fixture
def case():
    inputs = random_inputs(OBJECTS, STEPS)
    aint = AuxiliaryInteraction(WIDTH, 8 * RANK, neighbours=3)
    return aint, torch.randn(1, OBJECTS, WIDTH), torch.randn(1, STEPS, WIDTH), inputs


@pytest.mark.parametrize("k", [1, 3, OBJECTS + 2])
def test_equation_1_adds_the_mean_of_the_nearest_objects(case, k):
    _, objects, steps, inputs = case
    assert numbers(fuse_nearest(objects, steps, inputs, k)[0]) == pytest.approx(
        fused_by_hand(objects, steps, inputs, k), abs=1e-5
    )


def test_equation_1_ignores_padding():
    few = random_inputs(2, STEPS)
    batch = HisInputs.join([few, random_inputs(OBJECTS, STEPS, seed=1)])
    objects, steps = torch.randn(2, OBJECTS, WIDTH), torch.randn(2, STEPS, WIDTH)
    expected = fused_by_hand(objects[:1, -2:], steps, few, 3)
    assert numbers(fuse_nearest(objects, steps, batch, 3)[0]) == pytest.approx(expected, abs=1e-5)


def test_equation_2_classifies_the_mean_fused_token(case):
    aint, objects, steps, inputs = case
    first, _, last = aint.activity
    hidden = numbers(first.weight) @ fused_by_hand(objects, steps, inputs, 3).mean(
        axis=0
    ) + numbers(first.bias)
    hidden = [value * (1 + math.erf(value / math.sqrt(2))) / 2 for value in hidden]
    expected = cross_entropy(numbers(last.weight) @ hidden + numbers(last.bias), 5)
    assert aint.activity_loss(objects, steps, inputs, torch.tensor([5])).item() == pytest.approx(
        expected, rel=1e-5
    )


def test_equation_3_scores_every_labelled_pair(case):
    aint, objects, steps, _ = case
    labels = torch.randint(9, (1, OBJECTS, STEPS))
    labels[0, 0] = IGNORED
    terms = [
        cross_entropy(pair_scores(aint.relation, objects[0, i], steps[0, t]), labels[0, i, t])
        for i in range(1, OBJECTS)
        for t in range(STEPS)
    ]
    assert aint.relation_loss(objects, steps, labels).item() == pytest.approx(
        np.mean(terms), rel=1e-5
    )


def test_equation_4_weighs_contacts_a_hundredfold(case):
    aint, objects, steps, _ = case
    touching, counted = torch.rand(1, OBJECTS, STEPS, 22) < 0.2, torch.rand(1, OBJECTS, STEPS) < 0.7
    terms = []
    for _, i, t in counted.nonzero().tolist():
        for joint, score in enumerate(pair_scores(aint.contact, objects[0, i], steps[0, t])):
            chance = 1 / (1 + math.exp(-score))
            terms.append(
                -100 * math.log(chance) if touching[0, i, t, joint] else -math.log(1 - chance)
            )
    assert aint.contact_loss(objects, steps, touching, counted).item() == pytest.approx(
        np.mean(terms), rel=1e-5
    )
    assert aint.contact_loss(objects, steps, touching, counted & False).item() == 0


def test_equation_5_places_objects_in_space_and_steps_in_space_and_time():
    inputs, ltp = random_inputs(OBJECTS, STEPS), LayoutTrajectoryEncoding(WIDTH, 0.5)

    def fourier(layer, values):
        angles = [row @ (2 * math.pi * np.atleast_1d(values)) for row in numbers(layer.phi)]
        return np.array([*map(math.sin, angles), *map(math.cos, angles)])

    when = [fourier(ltp.temporal, t) for t in range(1, STEPS + 1)]
    scene = [
        fourier(ltp.spatial, centre) + sum(when) / STEPS for centre in numbers(inputs.centres[0])
    ]
    motion = [
        fourier(ltp.spatial, place) + when[t]
        for t, place in enumerate(numbers(inputs.trajectory[0]))
    ]
    layout, trajectory = ltp(HisInputs.join([inputs, random_inputs(OBJECTS + 1, STEPS + 3)]))
    assert numbers(layout[0, -OBJECTS:]) == pytest.approx(np.array(scene), abs=1e-5)
    assert numbers(trajectory[0, -STEPS:]) == pytest.approx(np.array(motion), abs=1e-5)


def test_the_sine_encoding_knows_only_the_index():
    layout, _ = SineEncoding(4)(random_inputs(OBJECTS, STEPS))
    expected = [math.sin(3), math.sin(0.03), math.cos(3), math.cos(0.03)]
    assert numbers(layout[0, 3]) == pytest.approx(expected, abs=1e-6)
