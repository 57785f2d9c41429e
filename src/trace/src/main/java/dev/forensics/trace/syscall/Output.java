package dev.forensics.trace.syscall;

/**
 * Memory that a call writes, or sends.
 *
 * @param argument index of the pointer
 * @param countArgument index of the count, or 0 if the shape has none
 * @param size bytes in one element, or 0 if the shape has none
 * @param extra bytes before the first element
 * @param onFailure whether the kernel also writes it when the call fails
 */
public record Output(Shape shape, int argument, int countArgument, int size, int extra, boolean onFailure) {}
