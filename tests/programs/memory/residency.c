// Asks which of its pages are resident.
#include "check.h"

int main(void) {
    char *memory = map_memory(8 * PAGE, MAP_PRIVATE, -1);
    unsigned char resident[9] = {[8] = 9};
    memory[2 * PAGE] = 1;
    show("lock", mlock(memory + 4 * PAGE, PAGE));
    midpoint();
    CHECK(mincore(memory, 8 * PAGE, resident) == 0 && (resident[2] & 1) && resident[8] == 9);
    show("resident", digest(resident, 8));
}
