# Fits one job with mgcv and gss. Usage: Rscript likelihood.R JOB FOLDER N SETS
# Reads FOLDER/data.bin, SETS matrices of N rows. Prints each route's CPU seconds and curves as JSON.
suppressMessages({library(mgcv); library(gss); library(jsonlite)})
arguments <- commandArgs(trailingOnly = TRUE)
job <- arguments[1]; n <- as.integer(arguments[3]); sets <- as.integer(arguments[4])
path <- file.path(arguments[2], "data.bin")
data <- array(readBin(path, "double", file.size(path) / 8), c(n, file.size(path) / 8 / n / sets, sets))
grid <- (1:100 - 0.5) / 100
BINS <- 400; K <- 40
middles <- (1:BINS - 0.5) / BINS
bin <- function(x) pmin(BINS, floor(x * BINS) + 1)
binned <- function(formula, family, frame) gam(formula, family = family, data = frame, method = "REML")
on_grid <- function(fit) function() as.vector(predict(fit, data.frame(x = grid, exposure = 1)))

# A route fits, and returns the function that evaluates its curve. Only the fit is timed.
routes <- list(
  logistic = list(
    "mgcv bam" = function(d) {
      fit <- bam(y ~ s(x, bs = "cr", k = K), binomial, data.frame(x = d[, 1], y = d[, 2]), discrete = TRUE)
      on_grid(fit)
    },
    "mgcv gam, binned" = function(d) {
      b <- bin(d[, 1]); all <- tabulate(b, BINS); ones <- tabulate(b[d[, 2] == 1], BINS)
      frame <- data.frame(x = middles, ones = ones, zeros = all - ones)[all > 0, ]
      fit <- binned(cbind(ones, zeros) ~ s(x, bs = "cr", k = K), binomial, frame)
      on_grid(fit)
    }),
  density = list(
    "mgcv gam, binned" = function(d) {
      frame <- data.frame(x = middles, y = tabulate(bin(d[, 1]), BINS), exposure = n / BINS)
      fit <- binned(y ~ s(x, bs = "cr", k = K) + offset(log(exposure)), poisson, frame)
      on_grid(fit)
    },
    "gss ssden" = if (n <= 500) function(d) {
      fit <- ssden(~x, data = data.frame(x = d[, 1]), domain = data.frame(x = c(0, 1)))
      function() log(dssden(fit, grid))
    }),
  hazard = list(
    "mgcv gam, binned" = function(d) {
      b <- bin(d[, 1]); leaving <- tabulate(b, BINS); part <- numeric(BINS)
      part[leaving > 0] <- rowsum(d[, 1] - (b - 1) / BINS, b)
      frame <- data.frame(x = middles, y = tabulate(b[d[, 2] == 1], BINS), exposure = (n - cumsum(leaving)) / BINS + part)
      fit <- binned(y ~ s(x, bs = "cr", k = K) + offset(log(exposure)), poisson, frame[frame$exposure > 0, ])
      on_grid(fit)
    },
    "gss sshzd" = if (n <= 500) function(d) {
      fit <- sshzd(Surv(x, event) ~ x, data = data.frame(x = d[, 1], event = d[, 2]), type = list(x = list("cubic", c(0, 1))))
      function() log(hzdrate.sshzd(fit, data.frame(x = grid)))
    }),
  functional = list(
    "mgcv bam, projected" = function(d) {
      smooth <- smoothCon(s(x, bs = "cr", k = K), data.frame(x = grid))[[1]]
      scores <- d[, -1] %*% smooth$X / length(grid); y <- d[, 1]
      fit <- bam(y ~ scores, binomial, paraPen = list(scores = smooth$S))
      function() as.vector(smooth$X %*% coef(fit)[-1])
    }))

set.seed(1)
results <- lapply(Filter(Negate(is.null), routes[[job]]), function(route) {
  if (n <= 5000) suppressWarnings(route(matrix(data[, , 1], n)))  # the first call loads code
  runs <- lapply(seq_len(sets), function(i) {
    d <- matrix(data[, , i], n)
    seconds <- sum(system.time(curve <- suppressWarnings(route(d)), gcFirst = FALSE)[1:2])
    list(seconds = seconds, curve = curve())
  })
  list(seconds = sapply(runs, `[[`, "seconds"), curves = lapply(runs, `[[`, "curve"))
})
cat(toJSON(results, digits = 8))
