# Works in named fibers, parks others, idles, and keeps known numbers of objects.
require "pricing"

def thread_seconds
  LibC.clock_gettime(3, out time) # CLOCK_THREAD_CPUTIME_ID
  time.tv_sec + time.tv_nsec / 1e9
end

class Receipt
  @lines : Array(String)

  def initialize(@id : Int32, @text : String)
    @lines = Array.new(3) { |number| "line #{number} of receipt #{@id}" }
  end
end

module Stock
  class Point
    def initialize(@x : Int32, @y : Int32)
    end
  end

  class Shelf
    def width
      1
    end

    def class_name
      Bytes.new(1_000_000).sum(0)
    end

    def new_from_old
      Bytes.new(1_000_000).sum(0)
    end

    {% for name in %w(stack) %}
      def self.{{name.id}}
        Bytes.new(1_000_000).sum(0)
      end
    {% end %}
  end

  class WideShelf < Shelf
    @boxes = [] of Point

    def width
      2 + @boxes.size
    end
  end
end

class Audit
  @@receipts = Hash(Int32, Receipt).new

  def self.remember(id)
    @@receipts[id] = Receipt.new(id, "receipt") # the leak
  end

  def self.size
    @@receipts.size
  end
end

class Kept
  class_getter points = [] of Stock::Point
  class_getter shelves = [] of Stock::Shelf
  class_getter impostors = [] of Array(Int32)
end

module Fraud
  def self.score(text : String) : UInt32
    sum = 0_u32
    1000.times { text.each_byte { |byte| sum = (sum &* 31 &+ byte) % 1000003 } }
    sum
  end
end

def forgotten_worker(channel)
  buffer = Bytes.new(65536)
  channel.receive # where workers wait
  buffer.sum(0)
end

50.times { spawn(name: "worker") { p forgotten_worker(Channel(Nil).new) } }

def forgotten_reader(channel)
  buffer = Bytes.new(65536)
  channel.receive # where readers wait
  buffer.sum(0)
end

20.times { spawn(name: "worker") { p forgotten_reader(Channel(Nil).new) } }

done = Channel(UInt32).new
spawn(name: "scorer") do
  total = 0_u32
  finish = thread_seconds + 1
  while thread_seconds < finish
    total &+= Fraud.score("order #{total}")
  end
  done.send(total)
end
done.receive

spawn do
  300.times { Pricing.tags(100) }
  done.send(0_u32)
end
done.receive

3000.times { |number| Kept.points << Stock::Point.new(number, 0) }
400.times { |number| Kept.shelves << (number % 4 == 0 ? Stock::WideShelf.new : Stock::Shelf.new) }
# Their storage has the size, the kind and the first word of a Point.
500.times { Kept.impostors << [Kept.points[0].crystal_type_id, 0, 0] }

p Kept.shelves[0].class_name + Kept.shelves[0].new_from_old + Stock::Shelf.stack

spawn(name: "last to yield") { sleep 1000.seconds }
sleep 1.5.seconds

40.times do |round|
  1000.times { |number| Audit.remember(round * 1000 + number) }
  GC.collect
end

puts Audit.size + Kept.points.sum(&.@x) + Kept.shelves.sum(&.width) + Kept.impostors.size
