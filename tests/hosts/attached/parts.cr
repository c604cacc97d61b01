# Holds a list, waits for the pipe "go" to end, and then works for ever, three parts to one.
module Shelf
  class_property hoard = Array(Array(Int64)).new(10000) { |i| Array.new(100, i.to_i64) }
  class_property latest = [0]
end

macro work(rounds)
  {{rounds}}.times { |i| Shelf.latest = Array.new(6) { |j| (0..20).sum { |k| k ^ j ^ i } } }
end

@[NoInline]
def three_parts
  work 24000
end

@[NoInline]
def one_part
  work 8000
end

Shelf.hoard
File.read("go")
loop do
  three_parts
  one_part
end
