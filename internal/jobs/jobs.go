// Package jobs runs background work on River.
package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/surety-dev/surety/internal/db"
)

// Limits on background work.
const (
	// Timeout bounds one attempt at a job.
	Timeout = 5 * time.Minute
	// keepFinished is how long a finished job's row stays.
	keepFinished = 10 * time.Minute
)

// Sweep is work that looks for what has fallen due. It is safe to run at any
// time, and twice at once, so a crash only delays it.
type Sweep struct {
	Name  string
	Every time.Duration
	Run   func(context.Context) error
}

type sweepArgs struct {
	Name string `json:"name"`
}

func (sweepArgs) Kind() string { return "sweep" }

// Runner is the River client of one server.
type Runner struct{ client *river.Client[pgx.Tx] }

// Start begins running sweeps. Of several replicas, one at a time schedules them.
func Start(ctx context.Context, d *db.DB, logger *slog.Logger, sweeps []Sweep) (*Runner, error) {
	config := &river.Config{
		Logger: logger, Workers: river.NewWorkers(), JobTimeout: Timeout, RescueStuckJobsAfter: 2 * Timeout,
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 4}},
		CompletedJobRetentionPeriod: keepFinished, DiscardedJobRetentionPeriod: keepFinished,
		// LISTEN does not work through a pooler in transaction mode.
		PollOnly: true, FetchPollInterval: 250 * time.Millisecond,
	}
	byName := map[string]Sweep{}
	for _, s := range sweeps {
		byName[s.Name] = s
		// A run that a crash left behind blocks its successors for ten periods at most.
		opts := &river.InsertOpts{MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByArgs: true, ByPeriod: 10 * s.Every, ByState: []rivertype.JobState{
			rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
		}}}
		config.PeriodicJobs = append(config.PeriodicJobs, river.NewPeriodicJob(river.PeriodicInterval(s.Every),
			func() (river.JobArgs, *river.InsertOpts) { return sweepArgs{s.Name}, opts }, &river.PeriodicJobOpts{RunOnStart: true}))
	}
	river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[sweepArgs]) error {
		s, known := byName[job.Args.Name]
		if !known {
			return nil
		}
		err := s.Run(ctx)
		if err != nil && ctx.Err() == nil {
			logger.ErrorContext(ctx, "background work failed", "work", s.Name, "error", err)
		}
		return err
	}))
	client, err := river.NewClient(riverpgxv5.New(d.Pool), config)
	if err != nil {
		return nil, err
	}
	return &Runner{client}, client.Start(context.WithoutCancel(ctx))
}

// Stop cancels the running jobs, and waits for them.
func (r *Runner) Stop(ctx context.Context) error { return r.client.StopAndCancel(ctx) }
