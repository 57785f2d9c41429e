/**
 * Tells Kubernetes of incidents, as Events on their pods. That is one POST, so the JDK's client does it, and nothing
 * of it is loaded before the first Event.
 */
package dev.forensics.daemon.kubernetes;
