/**
 * What replay needs to start a group at one moment: mappings and threads, in a form that does not depend on the CPU.
 * Pages and files are stored apart, so that checkpoints can share them.
 */
package dev.forensics.trace.checkpoint;
