// Prints values from std::random_device, which prefers RDSEED and RDRAND.
#include "check.h"

#include <random>
#include <set>

int main() {
    std::random_device device;
    std::set<unsigned> values;
    for (int i = 0; i < 8; i++) {
        show("value", *values.insert(device()).first);
        if (i == 4) {
            midpoint();
        }
    }
    CHECK(values.size() > 1);
}
