"""The recurrent model of Yeh et al. (2019), Section 2: the base of the graph and ordered families."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from sportsim.models.layers import motion, no_motion, normal_kl, normal_log_prob, typical_step
from sportsim.models.settings import Settings, Size
from sportsim.sim.policy import Clip, Frame, Policy, State, repeated
from sportsim.sports import Sport

FEATURES = 6  # position, displacement and change of displacement
TYPICAL_CHANGE = 0.25  # of a displacement from one frame to the next, as a share of a typical one
_LOG_STD_RANGE = (-5.0, 4.0)


class VrnnSettings(Settings, frozen=True):
    variational: bool = True
    width: Size = 64
    latent: Size = 8
    agents: tuple[str, ...] = ("all",)  # ("ball", "offense") gives the paper's six
    output_noise: bool = False  # whether rollouts draw from the decoder, or take its mean
    kl_warm_up: float = 0.1  # the share of training over which the KL's weight rises to 1


class Recurrence(nn.Module):
    """One step of the recurrence: infer the latent from a frame, then update the GRU with both."""

    def __init__(self, encoder: nn.Module | None, inputs: int, width: int) -> None:
        super().__init__()
        self.encoder, self.gru = encoder, nn.GRUCell(inputs, width)

    def forward(
        self, x: Tensor, context: Tensor, present: Tensor, noise: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The new hidden state, the latent and the posterior's parameters."""
        z, posterior = self.infer(x, context, present, noise)
        return self.update(x, z, context, present), z, posterior

    def infer(self, x: Tensor, context: Tensor, present: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        posterior = x[..., :0] if self.encoder is None else self.encoder(torch.cat([x, context], -1), present)
        return draw(posterior, noise), posterior

    def update(self, x: Tensor, z: Tensor, context: Tensor, present: Tensor) -> Tensor:
        hidden = context[..., : self.gru.hidden_size]
        updated = self.gru(torch.cat([x, z], -1).flatten(0, 1), hidden.flatten(0, 1)).view_as(hidden)
        return updated * present[..., None]


def gaussian(parameters: Tensor) -> tuple[Tensor, Tensor]:
    """A network's output as a mean and a log standard deviation."""
    half = parameters.shape[-1] // 2
    return parameters[..., :half], parameters[..., half:].clamp(*_LOG_STD_RANGE)


def draw(parameters: Tensor, noise: Tensor) -> Tensor:
    mean, log_std = gaussian(parameters)
    return mean + log_std.exp() * noise


class Vrnn(Policy):
    """A VAE at each step over N nodes, each of which holds A / N of the A modelled agents.

    Without `variational` the latent has size zero, which leaves the plain RNN. A subclass gives the
    number of nodes and the kind of network, and may give each scene its own order of agents.
    """

    sport: Sport
    hz: float
    modelled: Tensor
    half_field: Tensor
    shortest_burn_in = 2

    def __init__(
        self,
        settings: VrnnSettings,
        sport: Sport,
        hz: float,
        nodes: int,
        network: Callable[[int, int], nn.Module],
    ) -> None:
        super().__init__()
        self.settings, self.sport, self.hz, self.nodes = settings, sport, hz, nodes
        self.reads = self.drives = settings.agents
        self.likelihood = "bound" if settings.variational else "exact"
        self.latent = settings.latent if settings.variational else 0
        self.noise_size = self.latent + 2 * settings.output_noise
        self.unit = typical_step(sport, hz)
        self.register_buffer("modelled", torch.tensor(sport.select(settings.agents)), persistent=False)
        self.register_buffer("half_field", torch.from_numpy(sport.size / 2), persistent=False)

        share = len(self.modelled) // nodes
        observed = FEATURES * share
        context = settings.width + observed  # the hidden state and, as a skip input, the previous frame
        encoder = network(observed + context, 2 * self.latent) if self.latent else None
        self.recurrence = Recurrence(encoder, observed + self.latent, settings.width)
        self.prior = network(context, 2 * self.latent) if self.latent else None
        self.decoder = network(self.latent + context, 4 * share)

    def order(self, given: Clip) -> Tensor:
        """(B, A) which agent fills each of the model's places."""
        return self.modelled.expand(len(given.positions), -1)

    def start(self, given: Clip, driven: Tensor) -> State:
        order = self.order(given)
        zeros = given.positions.new_zeros
        context_size = self.settings.width + FEATURES * order.shape[1] // self.nodes
        return no_motion(self._arrange(given.frame(0), order)) | {
            "order": order,
            "context": zeros(len(order), self.nodes, context_size),
            "drawn": zeros(len(order), self.nodes, self.latent),
        }

    def see(self, state: State, frame: Frame, noise: Tensor) -> State:
        frame = self._arrange(frame, state["order"])
        x, moved = self._observe(state, frame)
        context, present, z = state["context"], self._any(frame.present), state["drawn"]
        if not frame.all_own:
            inferred, _ = self.recurrence.infer(x, context, present, self._latent_noise(noise, state))
            z = inferred if frame.own is None else torch.where(self._any(~frame.own)[..., None], inferred, z)
        return state | moved | {"context": torch.cat([self.recurrence.update(x, z, context, present), x], -1)}

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        step, log_std, z = self._next_step(state, noise)
        if self.settings.output_noise:
            step = step + log_std.exp() * noise[..., self.latent :]
        return step, state | {"drawn": z}

    def _next_step(self, state: State, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The decoder's (B, K, 2) mean and log standard deviation for a latent from the prior, and that latent."""
        context, present = state["context"], self._any(state["present"])
        z = draw(self._prior(context, present), self._latent_noise(noise, state))
        both = self._restore(torch.cat(self._decode(z, context, present, state["step"]), -1), state["order"])
        return both[..., :2], both[..., 2:], z

    def log_prob(self, state: State, frame: Frame, noise: Tensor) -> Tensor:
        moved, z, posterior = self._infer(state, frame, noise)
        return self._restore(self._bound(state, moved, z, posterior), state["order"])

    def predictive_log_prob(self, state: State, agent: int, steps: Tensor, noise: Tensor) -> Tensor:
        mean, log_std, _ = self._next_step(repeated(state, len(noise)), noise)
        log_probs = normal_log_prob(steps[:, None], mean[:, agent], log_std[:, agent])
        return log_probs.logsumexp(1) - math.log(len(noise))

    def surprise(self, state: State, frame: Frame) -> Tensor:
        no_noise = frame.positions.new_zeros(*frame.present.shape, self.latent)
        _, _, posterior = self._infer(state, frame, no_noise)
        present = self._any(state["present"])
        prior = self._prior(state["context"], present)
        return (normal_kl(*gaussian(posterior), *gaussian(prior)) * present).sum(-1)

    def clip_log_prob(self, clip: Clip, given: int, noise: Tensor) -> Tensor:
        # Only the encoder and the GRU must run in sequence; the prior and decoder take all frames at once.
        order = self.order(clip[:given])
        positions, present, noise = (
            _gather(values.transpose(1, 2), order).movedim(2, 0)
            for values in (clip.positions, clip.present, noise)
        )
        after = {"position": positions, "present": present}
        after = motion(_delayed(after), Frame(positions, present))
        before = _delayed(after)
        x = self._features(before, after)
        context = x.new_zeros(*x.shape[1:3], self.settings.width + x.shape[3])
        history = []
        latent_noise = noise[:, :, : self.nodes, : self.latent].contiguous()
        for features, nodes_present, draws in zip(x, self._any(present), latent_noise, strict=True):
            hidden, z, posterior = self.recurrence(features, context, nodes_present, draws)
            history.append((context, z, posterior))
            context = torch.cat([hidden, features], -1)
        contexts, latents, posteriors = (torch.cat(values) for values in zip(*history[given:], strict=True))
        before, after = (
            {name: v[given:].flatten(0, 1) for name, v in state.items()} for state in (before, after)
        )
        terms = self._bound(before | {"context": contexts}, after, latents, posteriors)
        return self._restore(terms.unflatten(0, (-1, len(order))).permute(1, 2, 0), order).transpose(1, 2)

    def hot_spots(self) -> list[nn.Module]:
        return [part for part in (self.recurrence, self.prior, self.decoder) if part is not None]

    def _infer(self, state: State, frame: Frame, noise: Tensor) -> tuple[State, Tensor, Tensor]:
        frame = self._arrange(frame, state["order"])
        x, moved = self._observe(state, frame)
        noise = self._latent_noise(noise, state)
        return moved, *self.recurrence.infer(x, state["context"], self._any(frame.present), noise)

    def _bound(self, before: State, after: State, z: Tensor, posterior: Tensor) -> Tensor:
        """(B, A) one step of equation 1. A node's KL is shared out among its agents."""
        context, present = before["context"], self._any(before["present"])
        mean, log_std = self._decode(z, context, present, before["step"])
        kl = normal_kl(*gaussian(posterior), *gaussian(self._prior(context, present)))
        if self.training_progress < self.settings.kl_warm_up:
            # At full weight from the start, the latent goes unused and every sample is the same.
            kl = kl * (0.1 + 0.9 * self.training_progress / self.settings.kl_warm_up)
        counted = (before["present"] & after["present"]).unflatten(-1, (self.nodes, -1))
        kl_share = (kl / counted.sum(-1).clamp(min=1))[..., None]
        log_probs = normal_log_prob(after["step"], mean, log_std).view_as(counted)
        return ((log_probs - kl_share) * counted).flatten(1)

    def _prior(self, context: Tensor, present: Tensor) -> Tensor:
        return context[..., :0] if self.prior is None else self.prior(context, present)

    def _decode(
        self, z: Tensor, context: Tensor, present: Tensor, last_step: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The mean and log standard deviation of each agent's next displacement, in the sport's units."""
        change, log_std = gaussian(self.decoder(torch.cat([z, context], -1), present).view(len(z), -1, 4))
        scale = TYPICAL_CHANGE * self.unit
        return last_step + scale * change, log_std + math.log(scale)

    def _observe(self, state: State, frame: Frame) -> tuple[Tensor, State]:
        moved = motion(state, frame)
        return self._features(state, moved), moved

    def _features(self, before: State, after: State) -> Tensor:
        """(..., N, F) what the networks read of a frame."""
        # A pass changes the ball's velocity a hundred times more than a stride does a player's.
        change = torch.asinh((after["step"] - before["step"]) / (TYPICAL_CHANGE * self.unit))
        features = torch.cat([after["position"] / self.half_field - 1, after["step"] / self.unit, change], -1)
        return (features * after["present"][..., None]).unflatten(-2, (self.nodes, -1)).flatten(-2)

    def _any(self, mask: Tensor) -> Tensor:
        """(..., A) agents to (..., N) nodes."""
        return mask.unflatten(-1, (self.nodes, -1)).any(-1)

    def _latent_noise(self, noise: Tensor, state: State) -> Tensor:
        return _gather(noise[..., : self.latent], state["order"][:, : self.nodes])

    def _arrange(self, frame: Frame, order: Tensor) -> Frame:
        own = None if frame.own is None else _gather(frame.own, order)
        return Frame(_gather(frame.positions, order), _gather(frame.present, order), own, frame.all_own)

    def _restore(self, values: Tensor, order: Tensor) -> Tensor:
        """(B, A, ...) in the model's order to (B, K, ...) in the simulator's, zero for the rest."""
        blank = values.new_zeros(len(values), len(self.sport.types), *values.shape[2:])
        return blank.scatter(1, _spread(order, values), values)


def _spread(order: Tensor, like: Tensor) -> Tensor:
    return order.reshape(*order.shape, *[1] * (like.ndim - 2)).expand(-1, -1, *like.shape[2:])


def _gather(values: Tensor, order: Tensor) -> Tensor:
    return values.gather(1, _spread(order, values))


def _delayed(sequence: State) -> State:
    """Each (T, ...) tensor one frame later, with zeros first."""
    return {name: torch.cat([torch.zeros_like(v[:1]), v[:-1]]) for name, v in sequence.items()}
