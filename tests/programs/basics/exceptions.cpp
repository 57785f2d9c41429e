// Unwinds C++ frames, with destructors that make calls.
#include "check.h"

#include <stdexcept>
#include <string>

static int destroyed;

struct Guard {
    ~Guard() {
        midpoint();
        destroyed++;
    }
};

NOINLINE static void fail() {
    Guard guard;
    throw std::runtime_error(std::to_string(getpid()));
}

int main() {
    try {
        fail();
    } catch (const std::runtime_error &error) {
        puts(error.what());
    }
    CHECK(destroyed == 1);
}
