// Makes an ioctl that the table does not know, and that writes past the size in its number.
#include "check.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

int main(void) {
    int fd = create_file("data", "one extent");
    struct fiemap *map = (struct fiemap *)map_memory(PAGE, MAP_PRIVATE, -1);
    map->fm_length = PAGE;
    map->fm_extent_count = 4;
    int result = ioctl(fd, FS_IOC_FIEMAP, map);
    CHECK(result != 0 || (map->fm_mapped_extents == 1 && map->fm_extents[0].fe_length > 0));
    printf("result %d length %llu\n", result, map->fm_extents[0].fe_length);
    midpoint();
    show("map", digest(map, PAGE));
}
