// The C API from C++: a void thunk, a lambda, and a thunk that throws.
#include <rtprof.h>
#include <stdexcept>

#include "host.h"

namespace shapes
{
template <typename Number> SITE void measure(Number seconds)
{
    KEEP(burn(seconds) > 0);
}
} // namespace shapes

SITE void throws()
{
    shapes::measure(0.1);
    throw std::runtime_error("expected");
}

int main()
{
    GC_INIT();
    try {
        statprof(throws, 1000);
    } catch (const std::runtime_error &) {
        puts("caught 1");
    }
    CHECK(!rtprof_active());
    rtprof_options options = RTPROF_OPTIONS_INIT;
    CHECK(options.size == sizeof options);
    statprof([] { shapes::measure(0.1); }, 1000);
}
