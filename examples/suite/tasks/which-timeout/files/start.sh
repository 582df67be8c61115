#!/bin/sh
export STAGE=production
export JOB_TIMEOUT=35
export JOB_RETRY=6
exec node run.mjs export
