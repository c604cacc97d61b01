/* Overloads, lambdas, templates and static functions that share their names. */
#include <functional>
#include <map>
#include <string>

#include "names/grab.h"

extern "C" void use_net(void), use_disk(void);

struct Codec {
    APART void put(int)
    {
        GRAB(1);
    }
    APART void put(const char *)
    {
        GRAB(2);
    }
};

namespace
{
struct Index {
    INLINED void rebuild()
    {
        GRAB(3);
    }
};
} // namespace

APART void invoke(const std::function<void()> &job)
{
    job();
    KEEP(0);
}

APART void load()
{
    invoke([] { GRAB(4); });
    invoke([] { GRAB(5); });
}

APART void save()
{
    invoke([] { GRAB(6); });
}

template <class Table> struct Cache {
    APART static void fill()
    {
        GRAB(sizeof(typename Table::mapped_type) == sizeof(int) ? 7 : 8);
    }
};

int main()
{
    GC_INIT();
    Codec().put(1);
    Codec().put("one");
    Index().rebuild();
    load();
    save();
    Cache<std::map<std::string, int>>::fill();
    Cache<std::map<std::string, double>>::fill();
    use_net();
    use_disk();
}
