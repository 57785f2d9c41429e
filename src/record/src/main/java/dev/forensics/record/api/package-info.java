/** What the recorder's users give it and get from it: options, callbacks, the status and the causes of gaps. */
package dev.forensics.record.api;
