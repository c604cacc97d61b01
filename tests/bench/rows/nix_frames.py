"""What Nix's own frames cost."""
from figures import show
from programs import RECORD, nix
from rows.overhead import STEADY_HEAP, lasting, weighted_sum
from turns import all_at_once, one_round, pinned_rounds


def nix_frames(scale: float) -> None:
    """CPU time and memory added to Nix by default recording"""
    work = lasting(nix(), 60 * scale)
    (plain, recorded), = pinned_rounds([[[*STEADY_HEAP, *work], [*STEADY_HEAP, *RECORD, *work]]],
                                       all_at_once)
    percent = 100 / plain.cpu
    show(f"CPU time, over {plain.cpu:.0f} s",
         weighted_sum((percent, recorded), (-percent, plain)).as_cost("%"), "6%")
    # With the heap that Nix chooses, and enough steps to fill it.
    work = nix()(max(round(100 * scale), 1))
    plain, recorded = one_round([work, [*RECORD, *work]])
    added = recorded.peak_bytes - plain.peak_bytes
    show(f"peak memory, beside Nix's own {plain.peak_bytes / 1e6:.0f} MB",
         f"{100 * added / plain.peak_bytes:.1f}%", "5%")
