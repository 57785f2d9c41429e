package dev.forensics.record.group;

import dev.forensics.linux.sys.RangeSet;
import java.nio.ByteBuffer;

/** Some pages of a process as they were one tick before a preemption. */
public record PageSample(RangeSet pages, ByteBuffer content, RangeSet sharedWrites, long costNs) {}
