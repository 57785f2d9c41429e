/**
 * The crashed process at one moment, which can be moved through time, and the links of a trail that are taken there.
 */
package dev.forensics.report.scene;
