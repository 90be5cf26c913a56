# Writes values.json, which families.test.ts compares with: Rscript values.R > values.json

set.seed(17)
n <- 14
d <- data.frame(x = round(runif(n, 1, 5), 2), g = rep(c("a", "b"), n / 2), t = sample(3:9, n, TRUE))
d$share <- rbinom(n, d$t, plogis(d$x - 3)) / d$t
d$count <- rpois(n, d$t * exp(0.3 * d$x - 1))
d$amount <- round(rgamma(n, 6, 6 * (0.1 + 0.2 * d$x)), 3)
new <- data.frame(x = c(1.5, 3, 6), g = c("a", "b", "a"), t = c(2, 5, 7))
folds <- rep(0:2, length.out = n)

json <- function(v) {
  if (is.list(v)) return(paste0("{", paste0('"', names(v), '":', sapply(v, json), collapse = ","), "}"))
  items <- if (is.character(v)) paste0('"', v, '"') else sprintf("%.15g", v)
  if (length(v) == 1) items else paste0("[", paste(items, collapse = ","), "]")
}

case <- function(formula, family, weighted) {
  d$w <- if (weighted) d$t else 1
  refit <- function(formula, rows = d) {
    control <- list(epsilon = 1e-16, maxit = 200)
    m <- suppressWarnings(glm(as.formula(formula), family, rows, weights = w, control = control))
    # The weights that glm keeps are those before its last step.
    for (k in 1:20) m <- suppressWarnings(glm(as.formula(formula), family, rows, weights = w, start = coef(m)))
    m
  }
  m <- refit(formula)
  test <- if (family$family == "Gamma") "F" else "Chisq"
  against <- function(small) anova(refit(small), m, test = test)[2, ]
  added <- against(sub(" + g", "", formula, fixed = TRUE))
  held <- sapply(0:2, function(k) {
    rows <- d[folds == k, ]
    mu <- predict(refit(formula, d[folds != k, ]), rows, type = "response")
    y <- m$y[folds == k]
    c(sum(rows$w * (y - mu)^2), sum(family$dev.resids(y, mu, rows$w)))
  })
  link <- predict(m, new, se.fit = TRUE)
  mean <- predict(m, new, type = "response", se.fit = TRUE)
  list(
    formula = formula,
    link = list(fit = link$fit, standardErrors = link$se.fit),
    response = list(fit = mean$fit, standardErrors = mean$se.fit),
    summary = list(pValues = coef(summary(m))[, 4], aic = AIC(m), bic = BIC(m), nullDegreesOfFreedom = m$df.null),
    nullPValue = rev(against(sub("x + g", "1", formula, fixed = TRUE)))[[1]],
    anova = list(deviances = added$Deviance, pValues = rev(added)[[1]]),
    diagnose = list(
      fitted = fitted(m), residuals = residuals(m, "response"), weights = m$weights,
      devianceResiduals = residuals(m), pearsonResiduals = residuals(m, "pearson"),
      leverage = hatvalues(m), cooksDistance = cooks.distance(m)
    ),
    crossValidate = list(meanSquaredError = sum(held[1, ]) / n, meanDeviance = sum(held[2, ]) / n)
  )
}

cat(json(list(data = d, newData = new, folds = folds, cases = list(
  logit = case("share ~ x + g", binomial(), TRUE),
  probit = case("share ~ x + g", binomial("probit"), TRUE),
  cloglog = case("share ~ x + g", binomial("cloglog"), TRUE),
  poisson = case("count ~ x + g + offset(log(t))", poisson(), FALSE),
  log = case("amount ~ x + g", Gamma("log"), TRUE),
  inverse = case("amount ~ x + g", Gamma(), FALSE)
))), "\n")
