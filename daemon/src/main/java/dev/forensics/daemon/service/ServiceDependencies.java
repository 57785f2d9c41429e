package dev.forensics.daemon.service;

import dev.forensics.daemon.container.OomKills;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.incident.IncidentStore;
import dev.forensics.daemon.metrics.Metrics;

/** What all services share. */
record ServiceDependencies(
        DataDirectory data, IncidentStore incidents, LostRings lostRings, Metrics metrics, OomKills oomKills) {}
