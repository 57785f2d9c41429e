// For the test programs whose file has code that only inspection can record.
#pragma once

#include "check.h"

static inline void require_inspection_of_files(void) {
    char profile[256] = "";
    int fd = open("/proc/self/attr/current", O_RDONLY);
    bool has_profile = read(fd, profile, sizeof profile - 1) > 0 && strchr(profile, '(');
    close(fd);
    require(!has_profile && access("/sys/fs/selinux", F_OK) != 0, "freedom from AppArmor and SELinux");
}
