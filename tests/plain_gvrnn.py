"""Section 2 of Yeh et al. (2019) as printed: a vector for every edge, and one step after another.

It borrows a graph policy's weights and none of its code.
"""

import torch
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import linear, one_hot, relu

STEP = 1.0  # ft: the typical displacement at 6.25 Hz
CHANGE = 0.25 * STEP


def gnn(layer, v, types, typed, full):
    """Equations 4 and 5, for (B, K, F) nodes; with a single type they are equations 2 and 3."""
    scenes, agents, _ = v.shape
    kinds = 3 if typed else 1
    types = types if typed else 0 * types
    t_i = one_hot(types, kinds).to(v).expand(scenes, -1, -1)
    t_ij = one_hot(types[:, None] * kinds + types, kinds**2).to(v).expand(scenes, -1, -1, -1)
    v_i, v_j = v[:, :, None].expand(-1, -1, agents, -1), v[:, None].expand(-1, agents, -1, -1)

    first = torch.cat([*layer.edge_in.weight.chunk(2), layer.edge_type.flatten(0, 1).T], 1)
    second = layer.edge_out.weight / (agents if full else 1)
    e = linear(relu(linear(torch.cat([v_i, v_j, t_ij], -1), first)), second)
    neighbours = torch.ones(agents, agents) if full else torch.eye(agents)
    summed = (e * neighbours[..., None].to(e)).sum(2)
    hidden = relu(
        linear(torch.cat([summed, t_i], -1), torch.cat([layer.node_in.weight, layer.node_type.T], 1))
    )
    return linear(hidden, layer.node_out.weight, layer.node_out.bias)


class PlainGvrnn:
    def __init__(self, policy):
        self.policy, self.settings = policy, policy.settings
        self.types = torch.tensor([0] + [1] * 5 + [2] * 5)

    def normal(self, layer, *inputs):
        out = gnn(layer, torch.cat(inputs, -1), self.types, self.settings.typed, self.settings.full)
        mean, log_std = out.chunk(2, -1)
        return Normal(mean, log_std.clamp(-5, 4).exp(), validate_args=False)

    def observation(self, position, step, last_step):
        scaled = position / torch.tensor([47, 25]) - 1
        return torch.cat([scaled, step / STEP, torch.asinh((step - last_step) / CHANGE)], -1)

    def generation(self, z, h, x_before, last_step):
        change = self.normal(self.policy.decoder, z, h, x_before)
        return Normal(last_step + CHANGE * change.mean, CHANGE * change.stddev, validate_args=False)

    def recurrence(self, x, z, h):
        return self.policy.recurrence.gru(torch.cat([x, z], -1).flatten(0, 1), h.flatten(0, 1)).view_as(h)

    def read(self, positions, noise, given):
        """The terms of equation 1 after the given frames of (B, T, K, 2) positions, and the final state."""
        policy, variational = self.policy, self.settings.variational
        h = positions.new_zeros(len(positions), 11, self.settings.width)
        x_before, last_step = h.new_zeros(len(h), 11, 6), h.new_zeros(len(h), 11, 2)
        terms = []
        for t in range(positions.shape[1]):
            step = positions[:, t] - positions[:, max(t - 1, 0)]
            x, z, kl = self.observation(positions[:, t], step, last_step), h[..., :0], 0
            if variational:
                q = self.normal(policy.recurrence.encoder, x, h, x_before)
                z = q.mean + q.stddev * noise[:, t]
            if t >= given:
                if variational:
                    kl = kl_divergence(q, self.normal(policy.prior, h, x_before)).sum(-1)
                terms.append(self.generation(z, h, x_before, last_step).log_prob(step).sum(-1) - kl)
            h, x_before, last_step = self.recurrence(x, z, h), x, step
        return terms, (h, x_before, last_step)

    def bound(self, positions, noise, given):
        return torch.stack(self.read(positions, noise, given)[0], 1)

    def generate(self, positions, noise):
        """(B, steps, K, 2) after the given positions. `noise` runs on for those steps."""
        given = positions.shape[1]
        h, x_before, last_step = self.read(positions, noise, given)[1]
        made = [positions[:, -1]]
        for t in range(given, noise.shape[1]):
            z = h[..., :0]
            if self.settings.variational:
                prior = self.normal(self.policy.prior, h, x_before)
                z = prior.mean + prior.stddev * noise[:, t]
            step = self.generation(z, h, x_before, last_step).mean
            made.append(made[-1] + step)
            x = self.observation(made[-1], step, last_step)
            h, x_before, last_step = self.recurrence(x, z, h), x, step
        return torch.stack(made[1:], 1)
