"""Work that takes time or reaches the service. `queue` hands each job to a worker; the other files are the jobs."""
