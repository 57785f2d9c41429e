/**
 * The harm suite: a program or a service must behave as it does natively when the daemon attaches to it, detaches from
 * it, or is killed, at any moment. CONTRIBUTING.md says how to run it.
 */
package dev.forensics.tests.harm;
