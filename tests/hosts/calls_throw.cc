// Leaves instrumented frames by exceptions, and at last dies of one.
#include <stdexcept>

static __attribute__((noinline)) void descend(int frames)
{
    if (frames > 1)
        descend(frames - 1);
    else if (frames == 1)
        throw std::runtime_error("from the bottom");
}

static __attribute__((noinline)) void recover()
{
    __asm__ volatile("");
}

// NOLINTNEXTLINE(bugprone-exception-escape): that is the test
int main()
{
    for (int i = 0; i < 100; i++) {
        try {
            descend(5);
        } catch (const std::exception &) {
            recover();
        }
    }
    descend(5);
}
