"""Assigning a team's players to its fixed slots in the array, as they come and go."""

import numpy as np


def assign_slots(
    frame: np.ndarray, player: np.ndarray, frames: int, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The (R,) slot of each detection of one team, and the (frames, size) player in each slot, or -1.

    Detections are sorted by player, then frame, and no frame has more than `size`. A player keeps his slot
    while he is unseen, until a newcomer needs it: then it is taken from whoever stays away longest.
    """
    holders = np.full((frames, size), -1)
    if not len(frame):
        return np.zeros(0, int), holders
    starts = np.flatnonzero(np.append(True, (np.diff(player) != 0) | (np.diff(frame) > 1)))
    lengths = np.diff(starts, append=len(frame))
    who, first, last = player[starts], frame[starts], frame[starts + lengths - 1]
    returns = np.append(np.where(np.diff(who) == 0, first[1:], frames), frames)

    places = np.zeros(len(starts), int)
    holder, until, back = [-1] * size, [-1] * size, [frames + 1] * size
    for stint in np.argsort(first, kind="stable").tolist():
        if who[stint] in holder:
            place = holder.index(who[stint])
        else:
            place = max((k for k in range(size) if until[k] < first[stint]), key=back.__getitem__)
        places[stint] = place
        holder[place], until[place], back[place] = int(who[stint]), int(last[stint]), int(returns[stint])

    holders[first, places] = who
    taken = holders >= 0
    latest = np.maximum.accumulate(np.where(taken, np.arange(frames)[:, None], taken.argmax(0)))
    return np.repeat(places, lengths), np.take_along_axis(holders, latest, axis=0)
