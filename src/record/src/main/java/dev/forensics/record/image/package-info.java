/** The file that processes map as their agent, with the service's settings in it. */
package dev.forensics.record.image;
