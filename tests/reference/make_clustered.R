# Standard errors clustered by chick, for R's ChickWeight data (Crowder and Hand, 1990).
library(jsonlite)
chicks <- as.data.frame(ChickWeight)
line <- lm(weight ~ Time + Diet, chicks)
errors <- sqrt(diag(sandwich::vcovCL(line, cluster = chicks$Chick, type = "HC1")))
p_values <- 2 * pt(-abs(coef(line) / errors), nlevels(chicks$Chick) - 1)
logistic <- glm(weight > 100 ~ Time + Diet, binomial, chicks, control = list(epsilon = 1e-12))
write_json(
  list(
    data = lapply(chicks, function(column) as.numeric(as.character(column))),
    lm = unname(cbind(coef(line), errors, p_values)),
    glm = unname(sqrt(diag(sandwich::vcovCL(logistic, cluster = chicks$Chick, type = "HC0"))))
  ),
  "clustered.json", digits = NA
)
