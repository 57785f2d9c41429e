/**
 * The recorder of one service. {@link dev.forensics.record.ServiceRecorder} is the way in; one thread owns the service,
 * as ptrace demands, and takes turns at new processes, requests, ends, events and checkpoints. The packages below it
 * use each other in this order: request, checkpoint, process, change, group, and then the rest.
 */
package dev.forensics.record;
