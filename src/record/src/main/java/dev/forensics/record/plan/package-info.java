/** What the earlier runs of a program have taught the recorder, so that the next one starts with little of its help. */
package dev.forensics.record.plan;
