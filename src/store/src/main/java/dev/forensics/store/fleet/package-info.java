/**
 * How a fleet's incidents lie in a bucket. A key says all that a listing shows, so a listing reads no object, and no
 * index can fall out of step.
 */
package dev.forensics.store.fleet;
