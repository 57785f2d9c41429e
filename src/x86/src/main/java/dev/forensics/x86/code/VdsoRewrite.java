package dev.forensics.x86.code;

import java.util.List;
import java.util.Map;

/**
 * The trampoline, to be written first, and the patches at run-time addresses.
 *
 * @param originals for a name such as {@code clock_gettime}, an address that behaves as the entry did
 */
@SuppressWarnings("ArrayRecordComponent")
public record VdsoRewrite(byte[] trampoline, List<Patch> patches, Map<String, Long> originals) {}
