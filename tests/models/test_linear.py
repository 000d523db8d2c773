import numpy as np

import sportsim
from sportsim.models.families import build
from sportsim.models.linear import LinearSettings


def test_it_is_ridge_regression_for_each_agent_type(scripted):
    policy = build(LinearSettings(given=3, horizon=4), scripted.sport)
    policy.prepare(scripted, seed=0)
    windows = scripted.windows(7).read().astype(float)
    own = np.concatenate([windows[:, 2:3] - (47, 25), np.diff(windows[:, :3], axis=1)], 1)
    own = own.transpose(0, 2, 1, 3).reshape(-1, 11, 6)
    x = np.concatenate([own, own[:, :1].repeat(11, 1), np.ones((len(own), 11, 1))], -1)[:, 6:].reshape(-1, 13)
    y = (windows[:, 3:, 6:] - windows[:, 2:3, 6:]).transpose(0, 2, 1, 3).reshape(-1, 8)
    expected = (x @ np.linalg.solve(x.T @ x + np.eye(13), x.T @ y)).reshape(-1, 5, 4, 2).transpose(0, 2, 1, 3)
    made = sportsim.rollout(scripted, policy, burn_in=3, steps=4, stride=1).positions[:, 0]
    np.testing.assert_allclose(made[:, 3:, 6:] - made[:, 2:3, 6:], expected, atol=1e-3)
