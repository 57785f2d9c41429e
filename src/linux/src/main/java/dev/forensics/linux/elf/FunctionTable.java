package dev.forensics.linux.elf;

/** Functions in the order of their addresses, from one source of such knowledge. */
interface FunctionTable {
    int count();

    /** The link-time address of a function. */
    long start(int index);

    /** The length of a function in bytes, or 0 if it is unknown. */
    long length(int index);

    /** The last function that starts at or before an address, or -1. */
    default int floor(long address) {
        int low = 0;
        int high = count() - 1;
        while (low <= high) {
            int middle = (low + high) >>> 1;
            if (start(middle) <= address) {
                low = middle + 1;
            } else {
                high = middle - 1;
            }
        }
        return high;
    }
}
