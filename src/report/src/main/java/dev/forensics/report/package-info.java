/**
 * Explains a crash by travelling backwards from it. {@link dev.forensics.report.Investigation} chooses the
 * question that fits the crash. Every answer is something that the replay was seen to do; where the evidence ends, the
 * report says so.
 */
package dev.forensics.report;
