"""For the hosts in tests/hosts/names, whose functions are known by how much they allocate."""
from harness import folded, record

BLOCK_BYTES = 1 << 16
EVERY_OBJECT = ("--alloc-interval", "1")


def record_blocks(*command, **options):
    return record(*EVERY_OBJECT, "--", *command, **options)


def stacks_in_blocks(*options):
    stacks = folded("alloc", *options).items()
    return {frames: size // BLOCK_BYTES for frames, size in stacks if size >= BLOCK_BYTES}


def leaves_by_blocks(*options):
    """A function that is merged with another has neither's number."""
    totals = {}
    for frames, blocks in stacks_in_blocks(*options).items():
        totals[frames[-1]] = totals.get(frames[-1], 0) + blocks
    assert len(set(totals.values())) == len(totals), totals
    return {blocks: name for name, blocks in totals.items()}
