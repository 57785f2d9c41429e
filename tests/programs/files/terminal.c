// Uses the common ioctls on a pseudo-terminal of its own.
#include "check.h"

#include <sys/ioctl.h>
#include <termios.h>

int main(void) {
    int master = posix_openpt(O_RDWR | O_NOCTTY), waiting = 0;
    require(master >= 0, "a pseudo-terminal");
    CHECK(unlockpt(master) == 0);
    int slave = open(ptsname(master), O_RDWR | O_NOCTTY);
    struct winsize size = {24, 80, 0, 0}, seen;
    struct termios modes;
    CHECK(ioctl(master, TIOCSWINSZ, &size) == 0 && tcgetattr(slave, &modes) == 0 && (modes.c_lflag & ICANON));
    CHECK(write(master, "hi\n", 3) == 3 && receive_byte(slave) == 'h');
    midpoint();
    CHECK(ioctl(slave, FIONREAD, &waiting) == 0 && waiting == 2);
    CHECK(ioctl(slave, TIOCGWINSZ, &seen) == 0 && seen.ws_col == 80 && !isatty(STDIN_FILENO));
    puts(ptsname(master));
}
