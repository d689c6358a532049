# Runs a list of searches with caret, and prints their times and scores.
# Usage: Rscript caret.R CORES WORKS.json
suppressMessages({library(caret); library(jsonlite); library(doParallel)})
options(warn = -1)
invisible(Sys.setlocale("LC_COLLATE", "C"))
arguments <- commandArgs(trailingOnly = TRUE)
# Forked workers, which are R's quickest to start.
registerDoParallel(cores = as.integer(arguments[1]))
r_names <- c(n_trees = "n.trees", interaction_depth = "interaction.depth", cp = "cp",
             shrinkage = "shrinkage", n_minobsinnode = "n.minobsinnode")

run <- function(work) {
  data <- read.csv(work$csv, stringsAsFactors = TRUE)
  control <- trainControl("cv", number = work$folds)
  call <- list(y ~ ., data = data, method = work$method)
  if (work$method == "ranger") {
    # The same values of mtry and node sizes as "rf", where caret would try more rules.
    classes <- is.factor(data$y)
    call$tuneGrid <- data.frame(
      mtry = var_seq(ncol(data) - 1, classes, work$tune_length),
      splitrule = if (classes) "gini" else "variance", min.node.size = if (classes) 1 else 5
    )
    call$num.threads <- 1
  }
  if (!is.null(work$metric)) {
    control$classProbs <- TRUE
    control$summaryFunction <- if (work$metric == "ROC") twoClassSummary else prSummary
    call$metric <- work$metric
  }
  call$trControl <- control
  call$tuneLength <- work$tune_length
  if (!is.null(work$tune_grid)) {
    call$tuneGrid <- setNames(expand.grid(lapply(work$tune_grid, unlist)),
                              r_names[names(work$tune_grid)])
  }
  if (isTRUE(work$importance)) call$importance <- TRUE
  if (work$method == "gbm") call$verbose <- FALSE
  set.seed(work$seed)
  seconds <- system.time(capture.output(fit <- do.call(train, call)))[["elapsed"]]
  c(seconds, getTrainPerf(fit)[[paste0("Train", fit$metric)]])
}
results <- sapply(read_json(arguments[2]), run)
cat(toJSON(list(seconds = unbox(sum(results[1, ])), scores = results[2, ]), digits = NA), "\n")
