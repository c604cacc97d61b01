# Allocates in several fibers.
def make_names(count)
  (1..count).map { |number| "name-#{number}" }
end

done = Channel(Int32).new
4.times do
  spawn do
    total = 0
    30.times do
      total += make_names(10000).size
      Fiber.yield
    end
    done.send(total)
  end
end
puts (1..4).sum { done.receive }
