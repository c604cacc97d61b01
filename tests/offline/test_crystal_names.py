"""Crystal's symbols, as its compiler writes them and as its programmers do."""
import pytest

from harness import folded
from synthetic import Frame, Profile


@pytest.mark.parametrize("symbol, name", [
    ("*Fraud::score<Order>:UInt32", "Fraud.score"),
    ("*Order#total:Float64", "Order#total"),
    ("*Socket+@IO::Buffered#in_buffer:Pointer(UInt8)", "Socket#in_buffer"),
    ("*HTTP::Request::from_io:max_headers_size<IO+, Int32>:HTTP::Request", "HTTP::Request.from_io"),
    ("*Hash(Int32, Receipt)@Hash(K, V)#[]=<Int32, Receipt>:Receipt", "Hash(Int32, Receipt)#[]="),
    ("*Hash(HTTP::Headers::Key, Array(String) | String)@Hash(K, V)#size:Int32", "Hash#size"),
    ("*IO+@IO#<<<Char>:IO+", "IO#<<"),
    ("*UInt64@Int#<=><(UInt64 | Nil)>:Int32", "UInt64#<=>"),
    ("*make_names<Int32>:Nil", "make_names"),
    ("~proc2Proc(Fiber, (IO::FileDescriptor | Nil))@/lib/fiber.cr:98", "proc@fiber.cr:98"),
    ("*print-base*", "*print-base*")])
def test_names_are_as_in_the_source(symbol, name):
    with Profile("profile.msgpack") as profile:
        profile.cpu([Frame(symbol, "app.cr")], 1)
    for options in ([], ["--focus", symbol], ["--focus", name]):
        assert folded("cpu", *options) == {(name,): 1}


def test_overloads_stay_apart():
    with Profile("profile.msgpack") as profile:
        for argument in ("Char", "String"):
            profile.cpu([Frame(f"*IO+@IO#<<<{argument}>:IO+", "io.cr")], 1)
    assert list(folded("cpu").values()) == [1, 1]
