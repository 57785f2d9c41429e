package dev.forensics.debug.probe;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.trace.event.Event;
import java.util.List;

/**
 * Where a page was when it last became empty, before any moves.
 *
 * @param changes how many changes of the address space had happened by then
 */
public record PageOrigin(long address, int changes) {
    /** For a page at this address after all these changes. */
    public static PageOrigin of(long page, List<Event.AddressSpace> changes) {
        long address = page;
        for (int count = changes.size(); count > 0; count--) {
            Event.AddressSpace change = changes.get(count - 1);
            if (change.change() == Event.Change.MOVE) {
                long offset = address - change.first();
                if (offset >= 0 && offset < Math.min(change.length(), change.second())) {
                    address = change.address() + offset;
                } else if (offset >= 0 && offset < change.second()) {
                    return new PageOrigin(address, count);
                }
            } else if (change.change() != Event.Change.PROTECT && covers(change, address)) {
                return new PageOrigin(address, count);
            }
        }
        return new PageOrigin(address, 0);
    }

    static boolean covers(Event.AddressSpace change, long page) {
        return page >= change.address() && page < Kernel.pageEnd(change.address() + change.length());
    }
}
