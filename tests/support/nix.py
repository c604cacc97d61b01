"""Runs Nix offline, with no store and a home of its own."""
import os

from harness import HOSTS

NIX = HOSTS / "nix"
EVALUATE = ["nix-instantiate", "--eval", "--strict", "--readonly-mode", "--store", "dummy://"]


def nix_env(**more):
    return {"HOME": os.getcwd(), "NIX_STATE_DIR": os.getcwd(), "NIX_CONF_DIR": os.getcwd(), **more}
