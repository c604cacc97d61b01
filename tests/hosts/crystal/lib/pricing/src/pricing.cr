# A shard.
module Pricing
  def self.tags(count)
    Array.new(count) { |number| "tag #{number}" }
  end
end
